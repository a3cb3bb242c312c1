"""`python -m hf_dynpl_cli`, which lets `accelerate launch -m hf_dynpl_cli` start any command."""

from hf_dynpl_cli.main import main

main()
