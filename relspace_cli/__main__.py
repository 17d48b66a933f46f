from relspace_cli.cli import main

main()
