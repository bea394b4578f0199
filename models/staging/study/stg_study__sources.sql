select * from {{ study_table('sources') }}
