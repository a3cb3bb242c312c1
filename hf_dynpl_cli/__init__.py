"""The `hf-dynpl` command. Each module is one command, and imports its work only when it runs."""
