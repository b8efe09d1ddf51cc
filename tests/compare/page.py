"""Puts tables in a page of the docs, each between `<!-- NAME -->` and `<!-- end -->`."""
import re
from collections.abc import Mapping


def with_tables(page: str, tables: Mapping[str, str]) -> str:
    """One that is empty leaves the page's as it is."""
    for name, table in tables.items():
        place = re.search(rf"<!-- {name} -->\n(.*?)<!-- end -->", page, re.DOTALL)
        if place is None:
            raise LookupError(f"the page has no place for the table {name}")
        if table:
            page = f"{page[:place.start(1)]}\n{table}\n{page[place.end(1):]}"
    return page
