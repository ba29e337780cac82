"""`fastgen warmup`."""

from typing import Annotated

import typer

from fastgen.spec.errors import FastgenError


def warmup(
    game: Annotated[
        str | None, typer.Option("--game", metavar="GAME", help="chess or xiangqi. By default, both.")
    ] = None,
) -> None:
    """Compile all kernels now, so that later runs start at once."""
    from fastgen.runtime.cache import cache_problem
    from fastgen.runtime.jobs import all_jobs
    from fastgen.runtime.loader import load_all, stored_object
    from fastgen.runtime.target import chosen_target
    from fastgen.spec.games import GAMES, game_named

    games = list(GAMES.values()) if game is None else [game_named(game)]
    jobs, problem = all_jobs(games, chosen_target()), cache_problem()
    if not problem:
        load_all((job.game, job.part) for job in jobs)
    stored = [stored_object(job) for job in jobs]
    if None in stored:
        cause = problem or "writing them failed; is the disk full?"
        raise FastgenError(
            f"compiled kernels cannot be kept: {cause.rstrip('.')} (FASTGEN_CACHE_DIR chooses the folder)"
        )
    folders = " and ".join(dict.fromkeys(str(found[0].parent) for found in stored if found))
    print(f"The kernels for {' and '.join(each.name for each in games)} ({chosen_target().backend}) are in {folders}")
