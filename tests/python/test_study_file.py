import pytest
from building import EXAMPLES, write_study

from mrp_warehouse import InputError
from mrp_warehouse.config.loader import load_study
from mrp_warehouse.planning.planner import make_plan

LONDON = (EXAMPLES / "london2016.yml").read_text()
FILES = {
    "survey_csv": "ONSCode,ageGroup,education,ethnicity,gender,vi,id\nA,1,1,1,1,Lab,1\n",
    "frame_csv": "ONSCode,ageGroup,education,ethnicity,gender,count\nA,1,1,1,1,5\n",
    "boroughs_csv": "ONSCode,borough,lab_2012\nA,a,0.5\n",
}
BOMB = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{name}: &{name} [{', '.join(['*' + before] * 9)}]\n"
    for before, name in zip("abcdefghi", "bcdefghij", strict=True)
)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.yml")), ids=lambda path: path.stem)
def test_examples_are_valid(path):
    assert load_study(path).name == path.stem


def test_codes_stay_text(tmp_path):
    text = LONDON.replace("[Lab]", "[yes, On, 010, 1.10, 2016-01-02]").replace(
        "[Con]", "[no, NA, None]"
    )
    question = load_study(write_study(tmp_path, text)).questions[0]
    assert question.positive == ["yes", "On", "010", "1.10", "2016-01-02"]
    assert question.negative == ["no", "NA", "None"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "positive:",
            "postive:",
            "questions > labour: unknown key 'postive'. Did you mean 'positive'",
        ),
        (
            "count: count",
            "cuont: count",
            "borough > frame: unknown key 'cuont'. Did you mean 'count'",
        ),
        ("    path: survey.csv\n", "", "surveys > bes: give a `path` or a `table`"),
        ("name: london2016", "name: ../up", "name: String should match"),
        ("column: vi", "column: vi\n    column: vj", "'column' is given twice"),
        (
            "model:",
            "model:\n  draws: 1000000",
            "draws: Input should be less than or equal to 20000",
        ),
        ("model:", "model: [", "line"),
        ("column: vi", "column: '*'", "can't be a name"),
        ("lab_2012 +", "log(`^a$`) +", "can't be a name"),
        ("model:", BOMB + "model:", "aliases expanded"),
        ("model:", "x: &x [*x]\nmodel:", "contains itself"),
        ("model:", f"x: {'[' * 5000}{']' * 5000}\nmodel:", "Levels of nesting"),
        ("lab_2012 +", "eval(x) +", "the functions are"),
        (
            "name: bes",
            "name: !!python/object/apply:os.getcwd []",
            "could not determine a constructor",
        ),
        (
            "[Con]",
            "[Con]\n    surveys: {bse: null}",
            "survey 'bse' is not in the study. Did you mean 'bes'",
        ),
        ("[Con]", "[lab]", "listed for both"),
        ("    negative: [Con]\n", "", "needs codes for `negative`"),
        ("survey.csv", "survey.csv\n    preset: ces2017", "no preset 'ces2017'"),
        ("survey.csv", "survy.csv", "survy.csv does not exist. Did you mean 'survey.csv'"),
        (
            "column: vi",
            "column: vii",
            r"survey.csv has no column 'vii' \(for question 'labour'\). Did",
        ),
        ("lab_2012", "lab2012", "No column 'lab2012'.*boroughs.csv. Did you mean 'lab_2012'"),
        ("model:", "model:\n  period: year", "period 'year' must be a survey variable"),
        ("model:", "model:\n  priors: {terms: {aera: {sd: 1}}}", "Did you mean 'area'"),
    ],
    ids=lambda value: value[:25],
)
def test_faults_are_explained(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        make_plan(load_study(write_study(tmp_path, LONDON.replace(old, new), **FILES)), tmp_path)


def test_missing_files_and_columns_are_listed_together(tmp_path):
    text = LONDON.replace("column: vi", "column: x").replace("count: count", "count: n")
    with pytest.raises(InputError) as raised:
        make_plan(
            load_study(write_study(tmp_path, text.replace("boroughs", "b"), **FILES)), tmp_path
        )
    assert len(str(raised.value).splitlines()) == 3


def test_ids_can_not_be_published_through_a_formula(tmp_path):
    text = LONDON.replace("survey.csv", "survey.csv\n    id: id").replace("gender +", "(1 | id) +")
    with pytest.raises(InputError, match="ids and ZIP codes can't be in a formula"):
        make_plan(load_study(write_study(tmp_path, text, **FILES)), tmp_path)


def test_a_variable_that_the_frame_spells_otherwise_is_not_averaged_over(tmp_path):
    files = FILES | {"frame_csv": FILES["frame_csv"].replace("education", "educ")}
    with pytest.raises(InputError, match=r"no column 'education'.*Did you mean 'educ'"):
        make_plan(load_study(write_study(tmp_path, LONDON, **files)), tmp_path)
