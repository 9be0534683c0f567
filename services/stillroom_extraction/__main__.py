from stillroom_extraction.main import main

main()
