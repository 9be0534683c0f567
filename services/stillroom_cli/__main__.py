from stillroom_cli.main import main

main()
