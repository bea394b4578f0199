"""Bundle the published tables, the page's scripts and the charting library in one HTML file."""

from importlib.util import find_spec
from pathlib import Path

import duckdb
from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup

from mrp_warehouse.publishing.report.contents import build_report_json
from mrp_warehouse.utils.files import write_atomically

ASSET_DIRECTORY = Path(__file__).parent


def write_report(
    connection: duckdb.DuckDBPyConnection, study_directory: Path, destination: Path
) -> None:
    """Write the HTML report to `destination`.

    Args:
        connection: A connection to a published database.
        study_directory: The directory of the files published with it, which has the shapes.
    """
    build = connection.sql("from builds").pl().row(0, named=True)
    plotly_directory = Path(str(find_spec("plotly").origin)).parent  # type: ignore[union-attr]
    plotly_path = plotly_directory / "package_data" / "plotly.min.js"
    # Scripts run in this order, so a top-level statement can use only the files sorted before it.
    scripts = [
        *sorted(ASSET_DIRECTORY.glob("parts/*.js")),
        *sorted(ASSET_DIRECTORY.glob("views/*.js")),
        ASSET_DIRECTORY / "page.js",
    ]
    asset_paths = {
        "plotly": [plotly_path],
        "script": scripts,
        "style": [ASSET_DIRECTORY / "page.css"],
    }
    assets = {
        name: Markup("\n".join(path.read_text(encoding="utf-8") for path in paths))
        for name, paths in asset_paths.items()
    }
    # Nothing inside a script element may look like a tag.
    data = Markup(build_report_json(connection, study_directory).replace("<", "\\u003c"))
    template = Environment(loader=FileSystemLoader(ASSET_DIRECTORY), autoescape=True).get_template(
        "page.html"
    )
    with write_atomically(destination) as temporary_path:
        temporary_path.write_text(
            template.render(build=build, data=data, **assets), encoding="utf-8"
        )
