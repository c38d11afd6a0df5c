# This runs Fairplay with PostgreSQL, a TLS proxy and daily backups: see docs/how-to/container.md.
# The host name and the two passwords come from the file .env, and have no defaults.
name: fairplay

x-fairplay: &fairplay
  build: .
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-database-access: &database-access
  FAIRPLAY_DATABASE_URL: postgresql://fairplay@database/${DATABASE_NAME:-fairplay}
  PGPASSWORD: ${DATABASE_PASSWORD:?set DATABASE_PASSWORD in .env}

services:
  fairplay:
    <<: *fairplay
    env_file:
      - path: fairplay.env # Your settings go here, such as FAIRPLAY_SITE_TIME_ZONE=Asia/Seoul.
        required: false
    environment:
      <<: *database-access
      # This service publishes no port, so requests come from the proxy, which sets X-Forwarded-For.
      FORWARDED_ALLOW_IPS: "*"
    volumes:
      - home:/var/lib/fairplay
    networks: [web, storage]
    stop_grace_period: 45s # Requests get 20 seconds to finish, and a scan gets 10 to stop.
    depends_on:
      database: { condition: service_healthy }

  backup:
    <<: *fairplay
    command: [daily-backups, /var/lib/fairplay-backups]
    environment: *database-access
    volumes:
      - home:/var/lib/fairplay # Backups and restores need the journal in the home folder.
      - backups:/var/lib/fairplay-backups
    networks: [storage]
    healthcheck: # The service is healthy while a backup is under 26 hours old.
      test: [CMD-SHELL, "find /var/lib/fairplay-backups -maxdepth 1 -name '*.db' -mmin -1560 | grep -q ."]
    depends_on:
      fairplay: { condition: service_healthy }

  database:
    image: postgres:17
    restart: unless-stopped
    security_opt: ["no-new-privileges:true"]
    shm_size: 256m
    environment:
      POSTGRES_PASSWORD: ${DATABASE_ADMIN_PASSWORD:?set DATABASE_ADMIN_PASSWORD in .env}
      DATABASE_PASSWORD: ${DATABASE_PASSWORD:?set DATABASE_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql/data
      - ./config/container/create-database.sql:/docker-entrypoint-initdb.d/create-database.sql:ro
    networks: [storage]
    healthcheck: # The check uses TCP, which stays closed until the first start has made the database.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 5s
      start_period: 1m

  proxy:
    image: caddy:2
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]
    security_opt: ["no-new-privileges:true"]
    environment:
      SITE_HOST: ${SITE_HOST:?set SITE_HOST in .env, such as fairplay.example}
    ports: ["80:80", "443:443"]
    volumes:
      - ./config/container/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    networks: [web]

networks:
  web:
  storage:
    internal: true

volumes:
  home:
  backups:
  database:
  certificates:
