#!/usr/bin/env python3
from sta_connector.cli import main

if __name__ == "__main__":
    main()
