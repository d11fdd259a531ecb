from structlearn.cli import main

main()
