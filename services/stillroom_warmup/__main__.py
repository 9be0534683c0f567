from stillroom_warmup.main import main

main()
