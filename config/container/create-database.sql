-- PostgreSQL's image runs this once, at its first start. Fairplay owns its database, which erasure
-- needs, but is not a superuser.
\getenv password DATABASE_PASSWORD
CREATE ROLE fairplay LOGIN PASSWORD :'password';
CREATE DATABASE fairplay OWNER fairplay;
