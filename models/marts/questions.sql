select
    questions.question,
    questions.answer,
    labels.label,
    questions.kind,
    questions.answer_number,
    {{ is_simulated() }} as is_simulated
from {{ study_table('questions') }} as questions
inner join {{ study_table('labels') }} as labels
    on questions.question = labels.name and labels.kind = 'question'
order by questions.question, questions.answer_number
