-- An invented reporting database, for PostgreSQL.
create type mood as enum ('poor', 'fair', 'good');
create table reviews (id uuid primary key, sku text, mood mood, tags text[], scores numeric(3,1)[], written timestamptz);
insert into reviews
  select md5(i::text)::uuid, 'SKU-' || lpad((i % 50 + 1)::text, 4, '0'), (enum_range(null::mood))[i % 3 + 1],
    array['gift', 'no. ' || i], array[i % 10 * 0.5, null], timestamptz '2024-01-01 00:00Z' + i * interval '17 minutes'
  from generate_series(1, 500) i;

-- For an export to fill.
create table revenue (day date primary key, total numeric(14,2) not null);
