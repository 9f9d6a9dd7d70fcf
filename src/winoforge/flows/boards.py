"""A board whose family, link and flow are known to work together."""

from pathlib import Path

from winoforge.config.board import Board, board_files, load_board
from winoforge.config.complaints import suggestion
from winoforge.config.yaml_file import validated
from winoforge.errors import WinoforgeError
from winoforge.flows.table import FLOWS
from winoforge.links.table import LINKS


def open_board(root: Path, name: str) -> Board:
    board = load_board(root, name)
    source = f"boards/{board_files(root)[board.name].name}"
    try:
        for key, chosen, table in (("link", board.link, LINKS), ("flow", board.flow, FLOWS)):
            if chosen not in table:
                raise WinoforgeError(f"there is no {key} '{chosen}'. {suggestion(chosen, table)}")
        FLOWS[board.flow].check(board)
        _check_keys(board)
    except WinoforgeError as error:
        raise WinoforgeError(f"{source}: {error}") from error
    validated(LINKS[board.link].sections, board.sections, source)
    return board


def _check_keys(board: Board) -> None:
    known = LINKS[board.link].sections.model_fields
    for key, value in board.sections.items():
        if key not in known:
            fault = (
                f"a board with link {board.link} has no section '{key}'"
                if isinstance(value, dict)
                else f"{key}: unknown key"
            )
            raise WinoforgeError(f"{fault}. {suggestion(key, [*Board.model_fields, *known])}")
    for key, field in known.items():
        if field.is_required() and key not in board.sections:
            raise WinoforgeError(f"a board with link {board.link} needs the section '{key}'.")
