"""`aerogen doctor`."""

from dataclasses import asdict
from typing import Annotated

from typer import Exit, Option

import aerogen
from aerogen.cli import options
from aerogen.cli.printing import show, table


def doctor(
    xfoil: Annotated[str, Option(metavar="PROGRAM", help="XFOIL's name on PATH, or its path.")] = "xfoil",
    json: options.Json = False,
) -> None:
    """Run a known answer through each solver and device, and say how to mend what is missing."""
    checks = aerogen.doctor(xfoil=xfoil)
    rows = [{"name": check.name, "status": check.status, "detail": check.detail} for check in checks]
    remedies = [f"{check.name}: {check.remedy}" for check in checks if check.remedy]
    text = "\n\n".join([table(rows, header=False), *remedies])
    show([asdict(check) for check in checks], text, as_json=json)
    if any(check.status == "broken" for check in checks):
        raise Exit(1)
