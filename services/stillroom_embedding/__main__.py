from stillroom_embedding.main import main

main()
