from hypnoctl.launch import main

main()
