"""Log a training run to Weights & Biases.

    pip install wandb && wandb login
    python examples/weights_and_biases.py mnist --epochs 5

Set WANDB_MODE=offline to keep the log on this machine.
"""

import argparse

import wandb

import aerogen


def main() -> None:
    parser = argparse.ArgumentParser(description="Log a training run to Weights & Biases.")
    parser.add_argument("data", help="a folder or file of shapes, or a built-in set")
    parser.add_argument("--method", default="sa-einfovae")
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--output", help="the model file to write")
    settings = vars(parser.parse_args())

    with wandb.init(project="aerogen", config=settings) as run:
        # Each row holds the epoch, the loss, its terms, the evolving weights and the time taken.
        space = aerogen.train(**settings, callback=lambda row: run.log(row, step=row["epoch"]))
        run.summary["fit_error"] = space.training["fit_error"]


if __name__ == "__main__":
    main()
