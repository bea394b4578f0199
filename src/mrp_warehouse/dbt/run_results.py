"""What happened to each node of a dbt command, as macros/finish_build.sql reports it."""

from pydantic import BaseModel

GATE_TEST = "inputs_have_no_errors"
PROBLEM_PREFIX = "StudyProblem: "
# The start of the error in macros/input_gate.sql.
GATE_ERROR_PREFIX = "The inputs of the study have errors"


class Node(BaseModel):
    """A dbt node, with its status in the current command."""

    name: str
    kind: str
    relation: str | None
    is_mart: bool
    description: str
    columns: list[str]
    column_descriptions: list[str]
    status: str
    message: str | None

    @property
    def has_passed(self) -> bool:
        """Whether the node ran without an error."""
        return self.status in ("success", "pass", "warn")

    @property
    def has_failed(self) -> bool:
        """Whether the node raised an error or failed its test."""
        return self.status in ("error", "fail")

    @property
    def is_gate_error(self) -> bool:
        """Whether it failed because `input_problems` has errors."""
        is_gate_test = self.name == GATE_TEST and self.status == "fail"
        return is_gate_test or (self.has_failed and GATE_ERROR_PREFIX in (self.message or ""))

    @property
    def explanation(self) -> str:
        """The failure message for the user, without dbt's wrapping of a `StudyProblem`."""
        message = (self.message or "").strip()
        if PROBLEM_PREFIX in message:
            return "\n".join(
                line.strip() for line in message.split(PROBLEM_PREFIX, 1)[1].splitlines()
            )
        return f"The {self.kind} {self.name} failed: {message}"


class Run(BaseModel):
    """The nodes of one dbt command."""

    nodes: list[Node]
    is_partial: bool
    """Whether the command was not `build`, or built from no rows or a sample of them."""

    @property
    def is_publishable(self) -> bool:
        """Whether the command was a full build in which every node passed."""
        return not self.is_partial and all(node.has_passed for node in self.nodes)

    def get_node(self, name: str) -> Node:
        """Return the node called `name`."""
        return next(node for node in self.nodes if node.name == name)
