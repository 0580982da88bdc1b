from hypnod_daemon.main import main

main(prog_name="hypnod")
