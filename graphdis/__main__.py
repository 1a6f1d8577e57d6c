from graphdis.cli import main

main()
