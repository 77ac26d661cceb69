from superspine.cli.main import run

run()
