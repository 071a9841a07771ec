from mb_assets.cli import main

main()
