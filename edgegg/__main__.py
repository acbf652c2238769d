from edgegg.cli import main

main(prog_name="edgegg")
