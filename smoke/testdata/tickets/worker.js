console.log(`worker for ${process.env.TICKET_TEAM}`);
