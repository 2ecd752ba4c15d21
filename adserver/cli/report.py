"""`adserver report` and `adserver statement`."""

import sys
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

import click

from adserver.cli.common import DAY, json_option, open_installation, print_json, print_table, say
from adserver.errors import NotFound, UserError
from adserver.inventory.money import format_micros

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from adserver.store.reports import Grouping, Period, Scope


def _shared_options(needs_days: bool) -> Callable[[Any], Any]:
    options = (
        click.option("--from", "first", type=DAY, required=needs_days, help="The first day."),
        click.option("--to", "last", type=DAY, required=needs_days, help="The last day."),
        click.option("--advertiser", metavar="NAME", help="As this advertiser sees it."),
        click.option("--publisher", metavar="EMAIL", help="As this publisher sees it."),
        click.option("--site", metavar="SITE", help="Only this site, by its id or domain."),
        click.option("--csv", "as_csv", is_flag=True, help="Print the rows as CSV."),
        json_option,
    )

    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


@click.command()
@click.option(
    "--by",
    type=click.Choice(["day", "campaign", "listing", "site", "topic"]),
    default="day",
    show_default=True,
)
@_shared_options(needs_days=False)
def report(
    by: "Grouping", first: datetime | None, last: datetime | None, as_csv: bool, as_json: bool, **party: str
) -> None:
    """Show requests, fill, views, clicks and money; by default for all time."""
    from adserver.insights.reports import build_report

    installation = open_installation()
    taxonomy = installation.taxonomy() if by == "topic" else None
    with installation.database.reading() as connection:
        found = build_report(
            connection, chosen_scope(connection, **party), _period(first, last), by, taxonomy
        )
    if _printed_as_data(found, found.table(), as_csv, as_json):
        return
    print_table([[row[0][:60], *row[1 if by == "listing" else 2 :]] for row in found.table(with_totals=True)])
    for heading, counts in (("Empty slots", found.empty_slots), ("Not counted", found.refusals)):
        if counts:
            say(f"\n{heading}: " + ", ".join(f"{count:,} {reason}" for reason, count in counts.items()))


@click.command()
@_shared_options(needs_days=True)
def statement(first: datetime, last: datetime, as_csv: bool, as_json: bool, **party: str) -> None:
    """Show what each advertiser owes, and each publisher is owed."""
    from adserver.insights.statements import build_statement

    with open_installation().database.reading() as connection:
        found = build_statement(connection, chosen_scope(connection, **party), _period(first, last))
    if _printed_as_data(found, found.table(), as_csv, as_json):
        return
    print_table([row[2:] for row in found.table()])
    totals = (f"{side} {format_micros(micros)}" for side, micros in found.totals_micros.items())
    say(f"\nTotals in {found.currency}: {', '.join(totals)}")


def _period(first: datetime | None, last: datetime | None) -> "Period":
    from adserver.store.reports import Period

    return Period(first.date() if first else date.min, last.date() if last else date.max)


def chosen_scope(
    connection: "Connection", advertiser: str | None, publisher: str | None, site: str | None
) -> "Scope":
    from adserver.store.advertisers import find_advertiser
    from adserver.store.reports import Scope
    from adserver.store.sites import find_site

    if advertiser is not None and publisher is not None:
        raise UserError("Give --advertiser or --publisher, not both")
    found = None if advertiser is None else find_advertiser(connection, advertiser)
    if advertiser is not None and not found:
        raise NotFound(f"There is no advertiser named {advertiser!r}")
    return Scope(
        found.key if found else None,
        None if publisher is None else _publisher_key(connection, publisher),
        None if site is None else find_site(connection, site).id,
    )


def _publisher_key(connection: "Connection", email: str) -> int:
    from adserver.publishing.sites import find_publisher  # it brings the matching libraries

    return find_publisher(connection, email).key


def _printed_as_data(value: object, table: Iterable[Sequence[str]], as_csv: bool, as_json: bool) -> bool:
    from adserver.spreadsheets import csv_lines

    if as_csv and as_json:
        raise UserError("Give --csv or --json, not both")
    if as_json:
        print_json(value)
    elif as_csv:
        for line in csv_lines(table):
            sys.stdout.buffer.write(line)
    return as_csv or as_json
