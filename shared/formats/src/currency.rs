//! The currencies that Fleet recognizes without being told. A contract may name any other.

const SYMBOLS: [&str; 27] = [
    "$", "€", "£", "¥", "￥", "₹", "₩", "₽", "₺", "₪", "₫", "฿", "₴", "₦", "₱", "US$", "A$", "AU$", "C$",
    "CA$", "NZ$", "HK$", "S$", "R$", "MX$", "円", "元",
];

const WORDS: [&str; 44] = [
    "USD", "EUR", "GBP", "JPY", "CHF", "CAD", "AUD", "NZD", "CNY", "HKD", "SGD", "INR", "KRW", "SEK", "NOK",
    "DKK", "ISK", "PLN", "CZK", "HUF", "RON", "BGN", "TRY", "RUB", "UAH", "ILS", "AED", "SAR", "ZAR", "NGN",
    "BRL", "MXN", "ARS", "CLP", "THB", "IDR", "kr", "kr.", "zł", "Kč", "Ft", "Fr.", "Rs", "Rs.",
];

/// Whether `text` is a currency's sign, which may touch its number.
pub fn is_symbol(text: &str) -> bool {
    SYMBOLS.contains(&text)
}

/// Whether `text` is a currency's code or abbreviation. One that touches a number may as well make an id.
pub fn is_word(text: &str) -> bool {
    WORDS.contains(&text)
}
