from wipdeck.cli import main

main()
