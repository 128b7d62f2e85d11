from prompttap.cli import main

main()
