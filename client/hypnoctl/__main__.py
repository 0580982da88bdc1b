from hypnoctl.main import main

main(prog_name="hypnoctl")
