-- An invented shop, for MySQL.
set names utf8mb4;

create table countries (code char(2) primary key, name varchar(40) not null);
create table stores (id smallint unsigned primary key, country char(2) references countries (code), opens time, place point not null);
create table staff (id int primary key, store smallint unsigned, manager int, hired year, active tinyint(1), rights bit(4));
create table customers (
  id int primary key auto_increment,
  first_name varchar(40) not null comment 'As they gave it',
  last_name varchar(40) not null,
  full_name varchar(81) as (concat(first_name, ' ', last_name)),
  born date,
  updated timestamp(6) not null default current_timestamp(6) on update current_timestamp(6),
  key (updated)
) comment 'Everyone who has an account';
create table addresses (customer int, kind enum('home', 'work'), lines_of_text text, primary key (customer, kind));
create table categories (id int primary key, name varchar(40) character set latin1);
create table products (
  sku char(8) primary key, category int, price decimal(9,2), weight float,
  labels set('new', 'organic', 'fragile'), details json
);
create table photos (sku char(8) primary key, image blob);
create table orders (
  id bigint primary key auto_increment, customer int not null, store smallint unsigned,
  day date not null, status enum('open', 'paid', 'shipped') not null,
  updated datetime(6) not null default current_timestamp(6) on update current_timestamp(6),
  key (updated)
);
create table order_lines (order_id bigint, line tinyint unsigned, sku char(8), quantity int, primary key (order_id, line));
create table payments (id binary(16) primary key, order_id bigint, amount decimal(12,2));
create table visits (store smallint unsigned, seen datetime, note varchar(200));

create view revenue as
  select o.day, sum(l.quantity * p.price) as total
  from orders o join order_lines l on l.order_id = o.id join products p using (sku) group by o.day;

create temporary table n (i int primary key);
insert into n with recursive s (i) as (select 1 union all select i + 1 from s where i < 1000) select i from s;

insert into countries values ('FR', 'France'), ('JP', '日本'), ('CI', 'Côte d''Ivoire');
insert into stores values (1, 'FR', '08:30', point(2.35, 48.86)), (2, 'JP', '10:00', point(139.69, 35.69));
insert into staff select i, i % 2 + 1, nullif(i div 4, 0), 2010 + i % 12, i % 5 > 0, i % 16 from n where i <= 20;
insert into customers (first_name, last_name, born, updated)
  select elt(i % 4 + 1, 'Zoë', 'Ken', 'Awa', 'Ana'), concat('No. ', i), date '1950-01-01' + interval i * 97 day, '2024-01-01' from n where i <= 200;
insert into addresses select i, elt(i % 2 + 1, 'home', 'work'), concat(i, ', Market Street\nOld Town') from n where i <= 150;
insert into categories values (1, 'Café'), (2, 'Tools'), (3, null);
insert into products
  select concat('SKU-', lpad(i, 4, '0')), i % 3 + 1, i * 1.25, i / 8, i % 8, json_object('colours', json_array('red', i)) from n where i <= 50;
insert into photos select concat('SKU-', lpad(i, 4, '0')), unhex(repeat(sha2(i, 256), 40)) from n where i <= 10;
insert into orders (customer, store, day, status, updated)
  select i % 200 + 1, i % 2 + 1, date '2024-01-01' + interval i div 200 day, i % 3 + 1, timestamp '2024-01-01 00:00:00' + interval i * 7 minute from n;
insert into order_lines
  select i, line, concat('SKU-', lpad(i * line % 50 + 1, 4, '0')), i % 4 + 1 from n, (select 1 as line union select 2) two;
insert into payments select unhex(left(sha2(i, 256), 32)), i, i * 0.37 from n where i % 3 > 0;
insert into visits select i % 2 + 1, timestamp '2024-01-01 09:00:00' + interval i minute, if(i % 9 = 0, 'null', null) from n;
