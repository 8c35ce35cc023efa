from talkover.cli import main

main()
