"""Breaks real processes under a made-up feed, and checks that nothing is lost.

    python -m ops.drill cluster --events 50000
    python -m ops.drill machine --events 5000 --small-disk /mnt/small

It starts its own Postgres, broker and Triton on loopback, and needs the `test` extra.
"""

import typer

from ops.drill.cluster import cluster
from ops.drill.machine import machine

app = typer.Typer(help=__doc__, pretty_exceptions_enable=False)
app.command()(cluster)
app.command()(machine)
app()
