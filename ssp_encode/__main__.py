"""``python -m ssp_encode``."""

from ssp_encode.cli import main

if __name__ == "__main__":
    main()
