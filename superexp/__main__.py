"""Train a tokenizer, measure it and log it. `python -m superexp --help` lists the settings."""

from superexp._experiment.command import main

if __name__ == "__main__":
    main()
