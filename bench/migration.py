"""A large configuration on the official providers, for `migrate` to convert."""

import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from workloads import CLUSTER, DATAPROC, FLEET, POOL

FILES = 1000
RESOURCES_IN_A_FILE = 2
VARIABLES_IN_A_FILE = 20

PROVIDERS = """
provider "aws" {
  alias  = "west"
  region = "us-west-2"
}
provider "databricks" {
  host = var.host
}
provider "google" {
  project = "example"
}
"""

CALL = """
module "team_NUMBER" {
  source    = "./modules/team_NUMBER"
  providers = { aws = aws.west }
}
"""

VARIABLE = """
# Set by the team's pipeline.
variable "setting_NUMBER" {
  type    = object({ name = string, size = optional(number, 2) })
  default = { name = "spark" }
}
"""

OUTPUT = """
output "masters_NUMBER" {
  value = {
    for name, cluster in google_dataproc_cluster.each_NUMBER :
    name => cluster.cluster_config[0].gce_cluster_config[0].zone
  }
  depends_on = [aws_emr_instance_fleet.each_NUMBER]
}
"""


def numbered(template: str, count: int) -> str:
    return "".join(template.replace("NUMBER", str(number)) for number in range(count))


def resources(official_type: str, body: str) -> str:
    head = f'resource "{official_type}" "each_NUMBER" {{\n  for_each = var.keys\n'
    return numbered(head + body.replace("KEY", "each.key") + "}\n", RESOURCES_IN_A_FILE)


MODULE = {
    "dataproc.tf": resources("google_dataproc_cluster", DATAPROC),
    "databricks.tf": resources("databricks_cluster", CLUSTER)
    + resources("databricks_instance_pool", POOL),
    "emr.tf": resources("aws_emr_instance_fleet", FLEET),
    "outputs.tf": numbered(OUTPUT, RESOURCES_IN_A_FILE),
    "variables.tf": numbered(VARIABLE, VARIABLES_IN_A_FILE),
}


@dataclass(frozen=True)
class Run:
    seconds: float
    changed_files: int


class Repository:
    """A root module that calls many others, with `FILES` files in all."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        modules = FILES // len(MODULE) - 1
        self._write(folder, MODULE | {"main.tf": PROVIDERS + numbered(CALL, modules)})
        (folder / "variables.tf").unlink()
        for number in range(modules):
            self._write(folder / "modules" / f"team_{number}", MODULE)

    def migrate(self, binary: Path, *flags: str) -> Run:
        """It must leave nothing unconverted."""
        before = self._texts()
        started = time.perf_counter()
        subprocess.run(
            [binary, "migrate", *flags],
            cwd=self._folder,
            check=True,
            stdout=subprocess.DEVNULL,
        )
        seconds = time.perf_counter() - started
        return Run(seconds, len(self._texts().items() - before.items()))

    def _texts(self) -> dict[Path, str]:
        return {path: path.read_text() for path in self._folder.rglob("*.tf")}

    @staticmethod
    def _write(folder: Path, files: dict[str, str]) -> None:
        folder.mkdir(parents=True)
        for name, text in files.items():
            (folder / name).write_text(text)
