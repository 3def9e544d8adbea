from wipdeck.shortcut import main

main()
