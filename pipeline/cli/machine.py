"""The commands that prepare and measure this machine."""

from pathlib import Path
from typing import Annotated

import typer

from pipeline.cli.options import Cores, DecoderOption, DeviceOption, Weights, set_up
from workers.devices import Decoder, Device

app = typer.Typer()
engine_app = typer.Typer(no_args_is_help=True, help="Compile the networks with TensorRT.")
app.add_typer(engine_app, name="engine")


@app.command()
def doctor(weights: Weights = None) -> None:
    """Try each engine and decoder, and say what to install for those that don't work."""
    from pipeline.machine.doctor import print_findings

    print_findings(set_up(None, weights, Device.AUTO, Decoder.AUTO))


@app.command()
def bench(
    sources: Annotated[
        list[str], typer.Argument(metavar="SOURCE...", help="Recordings from your cameras, as `run` takes them.")
    ],
    seconds: Annotated[float, typer.Option(min=1, max=3600, help="How long to measure, after warming up.")] = 20,
    cores: Cores = None,
    weights: Weights = None,
    device: DeviceOption = Device.AUTO,
    decoder: DecoderOption = Decoder.AUTO,
) -> None:
    """Say how many cameras like these this machine keeps up with."""
    from pipeline.machine.bench import print_capacity
    from pipeline.site.survey import plan_survey

    survey = plan_survey(sources, None)
    print_capacity(survey.stretches, set_up(cores, weights, device, decoder, survey.guests), seconds)


@engine_app.command()
def build(
    to: Annotated[
        Path | None, typer.Option(metavar="DIR", file_okay=False, help="Write here, not to the cache that runs read.")
    ] = None,
    weights: Weights = None,
) -> None:
    """Compile both networks now, so that the first run doesn't have to, and print the files' paths."""
    from pipeline.console import say
    from workers.devices import gpus
    from workers.engines import plans
    from workers.engines import weights as files

    compiler = plans.Compiler(next(iter(gpus()), None))
    for recipe in plans.recipes(files.Weights(weights or files.SHIPPED_WEIGHTS)):
        say(f"Compiling the {recipe.path.stem} with {compiler.name}.")
        print(compiler.build(recipe, to or plans.plans_folder()), flush=True)
    if to:
        say(f"Runs use these if the environment variable {plans.FOLDER_VARIABLE} names that folder.")
