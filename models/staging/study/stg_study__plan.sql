select * from {{ study_table('plan') }}
