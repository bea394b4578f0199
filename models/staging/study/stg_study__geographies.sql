select * from {{ study_table('geographies') }}
