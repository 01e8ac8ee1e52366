from sta_connector.cli import main

main()
