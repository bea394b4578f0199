select * from {{ study_table('intervals') }}
