from stillroom_gateway.main import main

main()
