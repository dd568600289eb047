"""The store in a PostgreSQL database. psycopg is imported when the first one is opened."""
