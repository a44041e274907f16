from bh.cli import main

main()
