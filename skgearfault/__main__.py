"""``python -m skgearfault``."""

from skgearfault.cli import main

if __name__ == "__main__":
    main()
