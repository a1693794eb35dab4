from cmf.cli import main

main()
