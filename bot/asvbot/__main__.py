from asvbot.cli import main

main()
