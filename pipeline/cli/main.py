"""The `crosscam` command, and how it ends when something is wrong."""

import atexit
import gc
import io
import signal
import sys
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from pipeline.cli import adapt, answers, live, machine, matching, runs, search, serve, train, veri, vision
from pipeline.console import say
from workers.errors import InputError

BAD_INPUT, INTERRUPTED = 2, 130
YOUNG_OBJECTS = 10_000
RESUMING = ("demo", "run", "replay", "train", "adapt")


class _Listing(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """With each one's whole first sentence, which typer would cut off at the end of the line."""
        with formatter.section("Commands"):
            formatter.write_dl([(name, each.get_short_help_str(sys.maxsize)) for name, each in self.commands.items()])


class _Commands(_Listing):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            _leave(BAD_INPUT, f"Error: {error}")
        except BrokenPipeError:
            raise
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}. Check the path." if error.filename else error
            _leave(BAD_INPUT, f"Error: {cause}")
        except KeyboardInterrupt:
            resumes = ctx.invoked_subcommand in RESUMING and "veri" not in sys.argv[1:3]
            _leave(INTERRUPTED, "Stopped. The same command carries on from here." if resumes else "Stopped.")


def _leave(status: int, message: str) -> NoReturn:
    say(message)
    raise typer.Exit(status)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"crosscam {version('crosscam')}")
        raise typer.Exit


app = typer.Typer(
    cls=_Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
app.add_typer(runs.app)
app.add_typer(serve.app)
app.add_typer(answers.app)
app.add_typer(search.app)
app.add_typer(matching.app)
app.add_typer(live.app)
app.add_typer(vision.app)
app.add_typer(machine.app)
app.add_typer(adapt.app)
app.add_typer(train.app, name="train", cls=_Listing)
train.app.command("veri")(veri.train_veri)
app.add_typer(veri.evaluate, name="evaluate", cls=_Listing)
veri.simulate.command("cameras")(live.simulate_cameras)
app.add_typer(veri.simulate, name="simulate", cls=_Listing)


@app.callback()
def crosscam(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Follow vehicles from camera to camera, without number plates. Start with `crosscam demo`."""


def _skip_last_collection() -> None:
    """Unless torch is loaded: its compiler's bindings would print a page about what they take for leaks."""
    if "torch" not in sys.modules:
        gc.freeze()


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Searching the libraries' objects for cycles, as they are imported and again at exit, would double a short command.
    gc.set_threshold(YOUNG_OBJECTS)
    atexit.register(_skip_last_collection)
    app()
