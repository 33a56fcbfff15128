"""Creates, edits, imports and destroys one small object of each type, on a real account.

Each TYPE.tf beside this file holds one resource named `main`, which changes in place with
`var.edited`, and an output named TYPE with its import id. Its first line says what it makes.
"""

from __future__ import annotations

import json
import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
SOURCE = "terraform.local/local/sparkfleet"
TYPE_PREFIXES = {"databricks": "databricks_", "aws": "emr_", "google": "dataproc_"}
# They could send the test's objects into another state, or change what a command does.
DROPPED_VARIABLES = ("TF_CLI_ARGS", "TF_DATA_DIR", "TF_WORKSPACE", "TF_REATTACH")

COMMON = f"""
terraform {{
  required_providers {{
    sparkfleet = {{ source = "{SOURCE}" }}
  }}
}}

variable "name" {{
  type = string
}}

variable "edited" {{
  type = bool
}}
"""


class Failure(Exception):
    pass


class Interruption:
    """Notes Ctrl-C and its like. The CLI gets Ctrl-C too, and must be left to save its state."""

    def __init__(self) -> None:
        self._has_come = False
        signal.signal(signal.SIGINT, self._note)
        signal.signal(signal.SIGTERM, self._note)
        # The CLI inherits this. Closing the terminal would otherwise kill it in mid-create.
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    def _note(self, *_: object) -> None:
        self._has_come = True

    def check(self) -> None:
        if self._has_come:
            raise Failure("The run was interrupted.")


class Folder:
    """A working folder with the configs of the types, and a state of its own."""

    def __init__(self, path: Path, cli: str, types: list[str], name: str) -> None:
        self.path = path
        self._cli = cli
        self._types = types
        self._name = name
        self._environment = {
            key: value
            for key, value in os.environ.items()
            if not key.startswith(DROPPED_VARIABLES)
        } | {
            "TF_CLI_CONFIG_FILE": str(path.parent / "cli.tfrc"),
            "TF_INPUT": "0",
            "CHECKPOINT_DISABLE": "1",
        }
        path.mkdir()
        (path / "common.tf").write_text(COMMON)
        for type_name in types:
            shutil.copy(HERE / f"{type_name}.tf", path)
        self.set_edited(False)

    def set_edited(self, edited: bool) -> None:
        values = {"name": self._name, "edited": edited}
        (self.path / "terraform.tfvars.json").write_text(json.dumps(values))

    def forbid_writes(self) -> None:
        self._environment["SPARKFLEET_READ_ONLY"] = "true"

    def run(self, command: str, *flags: str) -> str:
        """Returns the CLI's output, which is shown only if it fails."""
        # A file and not a pipe, so that the CLI outlives our terminal and saves its state.
        with tempfile.TemporaryFile("w+") as output:
            status = subprocess.call(
                [self._cli, command, "-no-color", *flags],
                cwd=self.path,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
            output.seek(0)
            text = output.read()
        if status != 0:
            raise Failure(f"`{command}` ended with status {status}:\n{text}")
        return text

    def plan(self, *allowed: str) -> None:
        """Saves a plan, in which each object must have one of these actions."""
        shown = self.run("plan", "-out=plan")
        plan = json.loads(self.run("show", "-json", "plan").splitlines()[-1])
        actions = {
            change["address"]: " and ".join(change["change"]["actions"])
            for change in plan["resource_changes"]
        }
        for type_name in self._types:
            action = actions.get(f"{type_name}.main")
            if action not in allowed:
                raise Failure(
                    f"The plan for {type_name} is {action}, and should be "
                    f"{' or '.join(allowed)}:\n{shown}"
                )

    def state(self) -> Any:
        path = self.path / "terraform.tfstate"
        return json.loads((path.exists() and path.read_text()) or "{}")

    def was_killed_in_a_create(self) -> bool:
        return any(self.path.glob(".terraform/sparkfleet-creates/*"))

    def objects(self) -> list[str]:
        return [
            resource["type"]
            for resource in self.state().get("resources", [])
            if resource["mode"] == "managed" and resource["instances"]
        ]


def say(text: str) -> None:
    try:
        print(text, flush=True)
    except OSError:
        # A closed terminal must not stop the clean-up.
        pass


def chosen_clouds() -> list[str]:
    listed = os.environ.get("SPARKFLEET_ACCEPTANCE", "")
    clouds = list(dict.fromkeys(listed.lower().replace(",", " ").split()))
    if not clouds or any(cloud not in TYPE_PREFIXES for cloud in clouds):
        raise Failure(
            f"SPARKFLEET_ACCEPTANCE is {listed!r}, so nothing was made. This test makes billed "
            f"objects. To allow that, list the clouds: SPARKFLEET_ACCEPTANCE={','.join(TYPE_PREFIXES)}"
        )
    return clouds


def announce(binary: Path, clouds: list[str], name: str) -> list[str]:
    """Says what will be made, where and as whom. Returns the types."""
    doctor = subprocess.run(
        [binary, "doctor", "--json", "--limit=0", *clouds],
        stdout=subprocess.PIPE,
        check=False,
    )
    report = json.loads(doctor.stdout or '{"error": "doctor gave no report."}')
    for part in [report, *report.get("clouds", [])]:
        if part.get("error"):
            raise Failure(f"Nothing was made. {part['error']}")
    say(f"This makes billed objects named {name}, and destroys them at the end.")
    types = []
    for cloud in report["clouds"]:
        caller = cloud["caller"] or "an unknown caller"
        say(f"\n{cloud['cloud']}: {cloud['place']}, as {caller}")
        for config in sorted(HERE.glob(f"{TYPE_PREFIXES[cloud['cloud']]}*.tf")):
            summary = config.read_text().splitlines()[0].removeprefix("# ")
            say(f"  {config.stem}: {summary}")
            types.append(config.stem)
    return types


def exercise(owner: Folder, importer: Folder, interruption: Interruption) -> None:
    def step(title: str, folder: Folder, *actions: str) -> None:
        interruption.check()
        say(f"{title} ...")
        folder.plan(*actions)
        interruption.check()
        folder.run("apply", "plan")
        interruption.check()
        # The status is 2 if the plan is not empty.
        folder.run("plan", "-detailed-exitcode")

    step("Create", owner, "create")
    owner.set_edited(True)
    step("Edit", owner, "update")

    imports = [
        {"to": f"{type_name}.main", "id": output["value"], "provider": "sparkfleet"}
        for type_name, output in owner.state()["outputs"].items()
    ]
    (importer.path / "imports.tf.json").write_text(json.dumps({"import": imports}))
    importer.set_edited(True)
    # An update may then only tidy state.
    importer.forbid_writes()
    step("Import", importer, "no-op", "update")


def destroy(owner: Folder, cli: str) -> bool:
    """Whether nothing is left."""
    if not owner.objects():
        return True
    say("Destroy ...")
    # The second try is for an object that can no longer be read or planned.
    for flags in ([], ["-refresh=false"]):
        try:
            owner.run("destroy", "-auto-approve", *flags)
            return True
        except Failure as failure:
            say(str(failure))
    say(
        f"These may still be running: {', '.join(owner.objects())}. To try again:\n"
        f"  TF_CLI_CONFIG_FILE={owner.path.parent}/cli.tfrc {cli} -chdir={owner.path} destroy"
    )
    return False


def main() -> bool:
    binary = Path(sys.argv[1]).resolve()
    clouds = chosen_clouds()
    cli = shutil.which("terraform") or shutil.which("tofu")
    if cli is None:
        raise Failure("The test needs terraform or tofu on PATH.")
    name = f"sparkfleet-acceptance-{secrets.token_hex(3)}"
    types = announce(binary, clouds, name)

    interruption = Interruption()
    root = Path(tempfile.mkdtemp(prefix=f"{name}-"))
    say(f"\nState is in {root} until the end.")
    (root / "plugin").mkdir()
    # A copy, since a build during the run would replace the binary.
    shutil.copy(binary, root / "plugin" / "terraform-provider-sparkfleet")
    override = f'"{SOURCE}" = {json.dumps(str(root / "plugin"))}'
    (root / "cli.tfrc").write_text(
        f"provider_installation {{\ndev_overrides {{\n{override}\n}}\n}}\n"
    )
    owner = Folder(root / "owner", cli, types, name)
    has_passed = False
    try:
        exercise(owner, Folder(root / "importer", cli, types, name), interruption)
        has_passed = True
    except Failure as failure:
        say(str(failure))
    finally:
        is_clean = destroy(owner, cli)
    if owner.was_killed_in_a_create():
        say(f"The CLI was killed during a create. Look for objects named {name}.")
        return False
    if is_clean:
        shutil.rmtree(root)
        say(f"{'Passed' if has_passed else 'Failed'}. Nothing is left running.")
    return has_passed and is_clean


if __name__ == "__main__":
    try:
        sys.exit(0 if main() else 1)
    except Failure as refusal:
        sys.exit(str(refusal))
