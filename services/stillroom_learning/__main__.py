from stillroom_learning.main import main

main()
